"""What all stages share: freshness, planning, checks of inputs and outputs, locks and shards."""
