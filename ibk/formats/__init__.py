"""Reading and writing files.

    Source → Sheet → TypedTable → Dataset

A Source is bytes. A reader (`arff`, `delimited`, `excel`, `frames`) turns it into a Sheet of untyped columns.
`columns` gives those a type and a role, which makes a TypedTable, or matches them to a training schema.
`convert` and `output` write rows back.
"""
