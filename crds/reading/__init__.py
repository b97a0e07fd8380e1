"""From bytes to values that know their line. `crds.documents` is the way in."""
