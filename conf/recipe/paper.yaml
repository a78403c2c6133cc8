# @package _global_
# The published settings, in fp32, with no mirrors or hand-picked features
recipe: paper
