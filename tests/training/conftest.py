import pytest

from hf_rnn.training.weights import KeptWeights


@pytest.fixture
def stop_at():
    """Make the next run raise an error, from one of the callback's hooks at a given step."""
    patch = pytest.MonkeyPatch()

    def arrange(hook, step, error):
        original = getattr(KeptWeights, hook)

        def stopping(self, args, state, control, **kwargs):
            if state.global_step == step:
                patch.undo()
                raise error
            original(self, args, state, control, **kwargs)

        patch.setattr(KeptWeights, hook, stopping)

    yield arrange
    patch.undo()
