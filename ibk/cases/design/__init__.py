"""Design from cases, after CADET: a device's function is a graph of signed influences between typed quantities.

function    that graph, and the bound on the search
notation    its text form
matching    the ways in which one device fits a query
cover       the fewest devices that provide every influence
elaborate   A → B as A → x → B
search      those steps in order
"""
