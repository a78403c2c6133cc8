# @package _global_
# Our best settings for this algorithm and task
recipe: tuned
