"""Testing the learners, and the experiment that sets their rates beside the predictions."""
