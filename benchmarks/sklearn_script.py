"""What a scikit-learn user would run to cross-validate an ARFF file: python sklearn_script.py FILE K|forest"""

import sys

import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

with open(sys.argv[1]) as file:
    while not file.readline().lower().startswith("@data"):
        pass
    frame = pd.read_csv(file, header=None, comment="%", quotechar="'")
if sys.argv[2] == "forest":
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(random_state=0)
else:
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(int(sys.argv[2]), algorithm="brute"))
inputs, folds = (
    pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float),
    StratifiedKFold(10, shuffle=True, random_state=1),
)
print(cross_val_score(model, inputs, frame.iloc[:, -1].to_numpy(), cv=folds).mean())
