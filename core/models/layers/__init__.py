"""The layers and tensor layouts that the models share."""
