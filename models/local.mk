modelsdir = $(pkgdatadir)/models
dist_models_DATA =
dist_models_DATA += models/level.model models/lmc.model models/regression.model models/seasonal.model
dist_models_DATA += models/tracking.model
dist_models_DATA += models/houses.csv models/sales.csv models/sensors.csv models/track.csv
dist_models_DATA += models/partial-obs.experiment
dist_models_DATA += models/which-method.experiment
dist_models_DATA += models/adaptive.model models/beacons.model models/robust.model models/ranges.csv models/spikes.csv
