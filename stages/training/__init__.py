"""What the three trainers share: the loop's files, its logs, fine-tuning and several processes."""
