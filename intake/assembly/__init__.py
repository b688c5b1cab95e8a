"""The assemble stage: a pure fold from a batch's events to its documents."""
