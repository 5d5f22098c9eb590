"""What to run: suites become a plan, which a session tunes and trains.

`suites` turns a YAML file and the command line into grids of table cells. `plan` loads their data
and finds which runs the store lacks. `session.Session` has those carried out, after any `tuning`,
and then measures any `scaling` study. `earlier_runs` says which stored runs are passed over.
`runs_at_once` says how many small runs may share the cores, and `tracking` sends the finished runs
to an experiment tracker.

`contract` checks that a model keeps lpcli's rules. It trains the model through `check_runs`, on
the graphs of `check_graphs`, under the protocols of `check_cases`.
"""
