# @package _global_
# Q-learning whose actor imitates the best of a few proposals
defaults:
  - /schema@algo: best_of_n.BestOfN
  - _self_

algo:
  explore:
    sigma: 0.3
