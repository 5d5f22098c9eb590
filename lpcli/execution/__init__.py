"""Where and how runs are carried out: in local worker processes, or on a Ray cluster.

`runner.run_jobs` takes each `executor.Job` from a source, such as `run_queue.RunQueue`, and hands
it to an executor. `local.LocalExecutor` starts a new `worker` for it through `processes`, and
`cluster.RayExecutor` does the same on a cluster's node. The worker claims its `hardware` and calls
`single_run.train_run`, which goes from the split to the stored run. `failures` words why one ended.
`cluster_connection` joins a cluster, for runs and for searches.

`saved_run.SavedRun` opens a stored run again, and `rescoring` evaluates it anew. Both work in the
caller's process, whose settings `process_state` puts back afterwards.
"""
