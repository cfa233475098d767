"""Docker Compose, by the rules of release 5.5.1 as its `config` command shows them.

`stacks` finds the lists of files that are used together. `loader` reads them and follows `include` and `extends`.
`merging` runs the merge engine under `merge_rules`, and validates the model after each document as Compose does.
`resolving` fills in what comes from env files. `consistency` and `traps` check the finished model of each stack.
"""
