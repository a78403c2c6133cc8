# The pace holds goals back, so the critic need not. A rare lift must win the matching, though the
# critic doubts it and it began somewhere else.
- when: {goals: [hgg, graph_hgg]}
  set:
    goals:
      episodes: 10
      pool: 300
      lipschitz: 20
      start_weight: 1
      min_movement: null
      margin: null

- when: {replay: [energy, curriculum]}
  set:
    replay: {min_movement: null}

- when: {goals: graph_hgg}
  set:
    goals: {hand_over: null}

- when: {goals: mega, family: [off_policy_actor_critic, simba_v2]}
  set:
    algo: {explore: {epsilon_at_goal: 0.2}}
