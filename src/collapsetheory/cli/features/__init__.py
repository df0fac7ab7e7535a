"""Reading features and labels from the files that users save."""
