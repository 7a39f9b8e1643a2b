"""Measurements on real data. They read gold labels only to score."""
