"""Two standard test systems of thermal units. Outputs and losses are in MW throughout."""

from dataclasses import dataclass

import numpy as np

from dmo_service.problems.benchmark import Array


@dataclass(frozen=True, eq=False)
class Fleet:
    """Each array has one entry per unit. Methods take `outputs` with one row per dispatch."""

    low: Array
    high: Array
    ramp: Array
    """The most that an output may move in one step."""
    fuel: Array
    """Rows a to e of a + b P + c P^2 + |d sin(e (low - P))|."""
    exhaust: Array
    """Rows alpha to lambda of alpha + beta P + gamma P^2 + zeta exp(lambda P)."""
    loss_matrix: Array
    loss_vector: Array
    loss_constant: float
    balancing_unit: int

    @property
    def smooth(self) -> bool:
        """Whether the cost is free of the ripple that opening valves adds."""
        return not self.fuel[3].any()

    def objectives(self, outputs: Array) -> Array:
        """Cost and emission."""
        a, b, c, d, e = self.fuel
        alpha, beta, gamma, zeta, rate = self.exhaust
        cost = a + (b + c * outputs) * outputs + np.abs(d * np.sin(e * (self.low - outputs)))
        emission = alpha + (beta + gamma * outputs) * outputs + zeta * np.exp(rate * outputs)
        return np.column_stack([cost.sum(axis=1), emission.sum(axis=1)])

    def delivered(self, outputs: Array) -> Array:
        """The total output less the network's losses."""
        return (outputs * (1 - self.loss_vector - outputs @ self.loss_matrix)).sum(
            axis=1
        ) - self.loss_constant

    def reach(self, low: Array, high: Array) -> Array:
        """The least and the most load that outputs within these limits can meet."""
        return self.delivered(np.array([low, high]))

    def marginal_delivery(self, outputs: Array) -> Array:
        return 1 - self.loss_vector - 2 * outputs @ self.loss_matrix

    def balanced(self, outputs: Array, load: float, unit: int | np.ndarray) -> Array:
        """`outputs` with `unit` (one, or one per row) set so that `load` is met. NaN if no output could."""
        rows = np.arange(len(outputs))
        outputs = outputs.copy()
        outputs[rows, unit] = 0
        slope = self.marginal_delivery(outputs)[rows, unit]
        shortfall = load - self.delivered(outputs)
        with np.errstate(invalid="ignore"):
            root = np.sqrt(slope**2 - 4 * self.loss_matrix[unit, unit] * shortfall)
        outputs[rows, unit] = 2 * shortfall / (slope + root)
        return outputs


def _table(text: str) -> Array:
    return np.loadtxt(text.splitlines())


def _six_units() -> Fleet:
    """The IEEE 30-bus system (Abido, 2006), in $/h and t/h. Its tables count power in units of 100 MW."""
    low, high, a, b, c, alpha, beta, gamma, zeta, rate = _table("""
        0.05 0.5  10 200 100  4.091 -5.554 6.490 2e-4 2.857
        0.05 0.6  10 150 120  2.543 -6.047 5.638 5e-4 3.333
        0.05 1.0  20 180  40  4.258 -5.094 4.586 1e-6 8.000
        0.05 1.2  10 100  60  5.326 -3.550 3.380 2e-3 2.000
        0.05 1.0  20 180  40  4.258 -5.094 4.586 1e-6 8.000
        0.05 0.6  10 150 100  6.131 -5.555 5.151 1e-5 6.667
    """).T
    loss_matrix = _table("""
         0.1382 -0.0299  0.0044 -0.0022 -0.0010 -0.0008
        -0.0299  0.0487 -0.0025  0.0004  0.0016  0.0041
         0.0044 -0.0025  0.0182 -0.0070 -0.0066 -0.0066
        -0.0022  0.0004 -0.0070  0.0137  0.0050  0.0033
        -0.0010  0.0016 -0.0066  0.0050  0.0109  0.0005
        -0.0008  0.0041 -0.0066  0.0033  0.0005  0.0244
    """)
    return Fleet(
        low=100 * low,
        high=100 * high,
        ramp=15 * high,  # The source has none. This is 15% of capacity per quarter hour.
        fuel=np.array([a, b / 100, c / 100**2, 0 * a, 0 * a]),
        exhaust=np.array([alpha / 100, beta / 100**2, gamma / 100**3, zeta, rate / 100]),
        loss_matrix=loss_matrix / 100,
        loss_vector=np.array([-0.0107, 0.0060, -0.0017, 0.0009, 0.0002, 0.0030]),
        loss_constant=100 * 9.8573e-4,
        balancing_unit=3,
    )


def _ten_units() -> Fleet:
    """Basu's (2008) system with valve points, in $/h and lb/h. Ramps are per hour."""
    columns = _table("""
        150 470   786.7988 38.5397 0.1524 450 0.041  103.3908 -2.4444 0.0312 0.5035 0.0207  80
        135 470   451.3251 46.1591 0.1058 600 0.036  103.3908 -2.4444 0.0312 0.5035 0.0207  80
         73 340  1049.9977 40.3965 0.0280 320 0.028  300.3910 -4.0695 0.0509 0.4968 0.0202  80
         60 300  1243.5311 38.3055 0.0354 260 0.052  300.3910 -4.0695 0.0509 0.4968 0.0202  50
         73 243  1658.5696 36.3278 0.0211 280 0.063  320.0006 -3.8132 0.0344 0.4972 0.0200  50
         57 160  1356.6592 38.2704 0.0179 310 0.048  320.0006 -3.8132 0.0344 0.4972 0.0200  50
         20 130  1450.7045 36.5104 0.0121 300 0.086  330.0056 -3.9023 0.0465 0.5163 0.0214  30
         47 120  1450.7045 36.5104 0.0121 340 0.082  330.0056 -3.9023 0.0465 0.5163 0.0214  30
         20  80  1455.6056 39.5804 0.1090 270 0.098  350.0056 -3.9524 0.0465 0.5475 0.0234  30
         10  55  1469.4026 40.5407 0.1295 380 0.094  360.0012 -3.9864 0.0470 0.5475 0.0234  30
    """).T
    loss_matrix = _table("""
        49 14 15 15 16 17 17 18 19 20
        14 45 16 16 17 15 15 16 18 18
        15 16 39 10 12 12 14 14 16 16
        15 16 10 40 14 10 11 12 14 15
        16 17 12 14 35 11 13 13 15 16
        17 15 12 10 11 36 12 12 14 15
        17 15 14 11 13 12 38 16 16 18
        18 16 14 12 13 12 16 40 15 16
        19 18 16 14 15 14 16 15 42 19
        20 18 16 15 16 15 18 16 19 44
    """)
    return Fleet(
        low=columns[0],
        high=columns[1],
        ramp=columns[12],
        fuel=columns[2:7],
        exhaust=columns[7:12],
        loss_matrix=1e-6 * loss_matrix,
        loss_vector=np.zeros(10),
        loss_constant=0,
        balancing_unit=0,
    )


SIX_UNITS = _six_units()
TEN_UNITS = _ten_units()
