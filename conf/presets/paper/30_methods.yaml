# TD7's fixed embeddings need whole copies, where the schedule of goal tasks has soft updates.
- when: {family: td7, goal_task: true}
  set:
    algo: {tau: 1.0}
