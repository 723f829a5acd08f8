"""Records what WEKA prints for the bundled sets: python tests/record_weka.py FOLDER_OF_WEKA_JARS"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
RECORD = HERE / "fixtures" / "weka_reports.json"
_SEARCH = "-A 'weka.core.neighboursearch.LinearNNSearch -A \"weka.core.{}\"'".format
_OUTPUT = "-classifications 'weka.classifiers.evaluation.output.prediction.{}'".format
COMMANDS = [
    *(
        f"-t {name}.arff -K 3 -I -v -o"
        for name in ["iris", "weather", "labor", "vote", "glass", "credit-g", "cpu", "diabetes", "soybean"]
    ),
    "-t iris.arff",
    "-t labor.arff -K 7 -X -F -W 30 -x 5 -s 9",
    "-t cpu.arff -K 9 -X -E -split-percentage 70",
    "-t cpu.arff -K 9 -X -I -x 3 -v",
    "-t glass.arff -T glass.arff -K 2 -W 50 -o -do-not-output-per-class-statistics",
    "-t labor.arff -c 5 -K 3 -o",
    "-t labor.arff -c 2 -K 2 -I -o",
    "-t vote.arff -K 5 -v -o -m ../tests/fixtures/two.cost",
    f"-t diabetes.arff -K 5 -v {_SEARCH('ManhattanDistance -D -R 2-6')}",
    f"-t labor.arff -K 2 -F -v -o {_SEARCH('ChebyshevDistance -R 1,3 -V')}",
    f"-t cpu.arff -K 4 -v -o -split-percentage 50 -preserve-order {_SEARCH('MinkowskiDistance -P 3')}",
    "-t weather.arff -K 3 -p 1-2 -distribution",
    "-t weather.arff -K 3 -c 2 -p 0 -no-cv",
    f"-t glass.arff -K 3 -split-percentage 95 {_OUTPUT('CSV -p 1,2 -distribution -decimals 5')}",
    f"-t labor.arff -c 2 -split-percentage 80 {_OUTPUT('PlainText -p 3,5 -decimals 1')}",
    f"-t weather.arff {_OUTPUT('CSV -use-tab')}",
]


def without_timings(text):
    return re.sub(r"[\d.]+ seconds", "0 seconds", text)


if __name__ == "__main__":
    java = [
        "java",
        "--add-opens",
        "java.base/java.lang=ALL-UNNAMED",
        "-cp",
        f"{Path(sys.argv[1]).resolve()}/*",
    ]
    reports = {
        command: without_timings(
            subprocess.check_output(
                [*java, "weka.classifiers.lazy.IBk", *shlex.split(command)],
                cwd=HERE.parent / "datasets",
                text=True,
            )
        ).split("\n")
        for command in COMMANDS
    }
    RECORD.write_text(json.dumps(reports, indent=0) + "\n")
