"""The default method."""

from cba_core.methods.svm import Svm


class Default(Svm):
    pass
