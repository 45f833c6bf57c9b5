"""Reading tables as people save them, writing them for spreadsheets, and the sample data sets."""
