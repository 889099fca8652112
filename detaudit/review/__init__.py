"""Working through errors one by one: overlays, the queue, samples and fixes."""
