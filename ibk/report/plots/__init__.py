"""Pictures. Each kind builds one `Plot`, which `text` draws for a terminal and `image` draws with matplotlib."""
