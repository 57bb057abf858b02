"""Training a classifier.

`run.train` reads the data (`data`), and hands it to a `Learner`. The learner makes a `Plan`, builds
the model to start from (`starts`), runs the plan's strategy (`strategies`), and finishes the model
(`finishing`). `loop` is the training loop itself, which the sense models use too.
"""
