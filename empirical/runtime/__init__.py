"""What all work needs: seeds, effort, devices, workers, replay, and files written whole."""
