"""What the time of an epoch counts. The clock is a mock, so nothing is really timed."""

import numba

from tests.graphs import build, random_graph


def test_an_epochs_seconds_leave_out_the_compiling_of_kernels(monkeypatch):
    model = build("gcn", random_graph(30, 60), epochs=1)
    clock = {"now": 0.0}
    monkeypatch.setattr("lpcli.kernels.warm_up.perf_counter", lambda: clock["now"])
    monkeypatch.setattr("numba.core.event.timer", lambda: clock["now"])

    def slow_to_compile():
        """Is replaced by the implementation below, whose look-up moves the clock."""

    @numba.extending.overload(slow_to_compile)
    def implementation():
        clock["now"] += 60
        return lambda: None

    step = model.step

    def step_with_a_new_kernel(inputs, labels):
        numba.njit(lambda: slow_to_compile())()
        clock["now"] += 2
        return step(inputs, labels)

    model.step = step_with_a_new_kernel
    [epoch] = model.fit(lambda scorer: 0.5).history
    assert clock["now"] >= 62
    assert epoch.seconds == 2
