"""Short runs on part of the training rows, whose errors on the rest settle two choices."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from jaxheur.training.auto.member import Fold, Trainer

# The evidence rule treats a network as linear, and so overfits noisy tables. These multiples of
# its penalties are tried, unless there are so many target values per weight that it cannot.
STRICTNESS = (0.75, 1.5, 3.0, 6.0)
VALUES_PER_WEIGHT = 8
STRICTNESS_FOLDS, MAX_TRIED_FOLDS = 5, 3
STRICTNESS_STEPS = 1 / 3  # As a share of a member's.
# Errors closer than this share are too close to call, and their strictnesses are blended.
CLOSE_CALL = 0.04

# Indicators cost accuracy between the levels, where no held-out row lies. So they are used only if
# they bring the error down to this share. They need rows, so few are held out at a time.
CLEAR_GAIN = 0.94
INDICATOR_FOLDS = 10
INDICATOR_STEPS = 1 / 2


@dataclass
class Trials:
    pool: Executor
    evaluations: int = 0

    def choose_trainer(self, plain: Trainer, indicated: Trainer | None = None) -> Trainer:
        """The trainer with indicators, if there is one and it clearly beats the plain one."""
        if indicated is None:
            return plain
        tried = 2 if _has_plenty(indicated) else min(indicated.plan.members, INDICATOR_FOLDS)
        folds = [Fold(index, INDICATOR_FOLDS) for index in range(tried)]
        settings = [(trainer, STRICTNESS[1]) for trainer in (plain, indicated)]
        before, after = np.abs(self._errors(settings, folds, INDICATOR_STEPS)).mean(axis=1)
        return indicated if after < CLEAR_GAIN * before else plain

    def choose_strictness(self, trainer: Trainer, members: int) -> float:
        """The strictness that suits an ensemble of so many members.

        An ensemble averages its members' variance away, so it can afford to be less strict than
        they can. Its squared error is bias + variance / members, and a pair per fold gives both.
        """
        if _has_plenty(trainer) or trainer.count < 2 * STRICTNESS_FOLDS:
            return 1.0
        tried = np.clip(trainer.plan.members // 7, 1, MAX_TRIED_FOLDS)
        folds = 2 * [Fold(index, STRICTNESS_FOLDS) for index in range(tried)]
        errors = self._errors([(trainer, each) for each in STRICTNESS], folds, STRICTNESS_STEPS)
        # Absolute errors, so that no one row decides.
        alone = np.abs(errors).mean(axis=1) ** 2 + 1e-30
        paired = np.abs(np.mean(np.hsplit(errors, 2), axis=0)).mean(axis=1) ** 2
        variance = np.minimum(2 * (alone - paired), 0.8 * alone)
        # The estimate of the variance is rough, so most of it, and never all, is counted as gone.
        expected = np.sqrt(alone - variance + variance / min(members, 4))
        votes = (expected.min() / expected) ** (1 / CLOSE_CALL)
        return float(np.exp(np.average(np.log(STRICTNESS), weights=votes)))

    def _errors(
        self, settings: Sequence[tuple[Trainer, float]], folds: Sequence[Fold], share: float
    ) -> np.ndarray:
        """A row per trainer and strictness, of one network's held-out errors after another's."""
        # Settings vary fastest, so that different trainers compile side by side.
        futures = [
            self.pool.submit(trainer.train, member, strictness, share, fold)
            for (member, fold), (trainer, strictness) in itertools.product(
                enumerate(folds), settings
            )
        ]
        trials = [future.result() for future in futures]
        self.evaluations += sum(trial.evaluations for trial in trials)
        errors = [trial.held_out_errors.ravel() for trial in trials]
        return np.stack([np.hstack(errors[row :: len(settings)]) for row in range(len(settings))])


def _has_plenty(trainer: Trainer) -> bool:
    network = trainer.plan.network
    return trainer.count * network.outputs > VALUES_PER_WEIGHT * network.dimension
