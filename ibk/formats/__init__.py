"""Reading and writing files.

    Source → Sheet → Table → Dataset

A Source is bytes. A reader (`arff`, `delimited`, `frames`) turns it into a Sheet of untyped columns.
`columns` gives those a type and a role, which makes a Table, or matches them to a training schema.
"""
