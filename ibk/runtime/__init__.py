"""How work is run: blocks, threads, compiling, memory and progress. Nothing here knows what the data means."""
