"""Reading and writing radiographs, analysis files, model folders and exports."""
