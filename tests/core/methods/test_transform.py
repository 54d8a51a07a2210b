"""The images of states under a symmetry."""

from cba_core import Feature, Symmetry
from cba_core.kinds.values import Unrecorded
from cba_core.methods.transform import Transform


def test_a_mirror_makes_no_reading_of_a_value_that_was_not_recorded():
    mirror = Transform.of(Symmetry(negate=["x", "y"]), [Feature("x"), Feature("y")], ["go"])
    image = mirror.state((1.0, Unrecorded(-2.0)))
    assert (image[0], type(image[1])) == (-1.0, Unrecorded)
