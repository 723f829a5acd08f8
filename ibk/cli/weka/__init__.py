"""`ibk weka`, which stands in for `java weka.classifiers.lazy.IBk`."""
