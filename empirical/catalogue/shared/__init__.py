"""What several papers use. Only this folder may import a name that is not public."""
