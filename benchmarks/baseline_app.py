"""The baseline: one training step, rendered as a typical Streamlit app would.

Each step is a full rerun with two `st.pyplot`, `st.graphviz_chart`, `st.latex` and `st.dataframe`. Training is cached.
"""

import matplotlib.pyplot as plt
import streamlit as st

from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.timeline import StepKind
from xgb_edu.data.builtin import load
from xgb_edu.rendering.formulas import build_weight_formula
from xgb_edu.rendering.tree import GrowthState, build_tree_diagram

lesson = st.cache_resource(lambda: train_lesson(load("moons")))()
run = lesson.run
split_steps = [step for step in lesson.timeline.steps if step.kind is StepKind.SPLIT]
st.session_state["step_index"] = st.session_state.get("step_index", 0) + st.button("Next")
step = split_steps[st.session_state["step_index"] % len(split_steps)]
node, rows = run.node(step.tree, step.path), run.rows(step.tree, step.path)
sweep = run.sweep(step.tree, step.path, node.split.feature)
g, h = run.gradients(step.tree)

left_column, middle_column, right_column = st.columns(3)
left_column.graphviz_chart(
    build_tree_diagram(lesson, step.tree, GrowthState.from_step(run.trees[step.tree], step))
)
figure, axes = plt.subplots()
axes.scatter(run.train.X[rows, node.split.feature], g[rows])
middle_column.pyplot(figure)
plt.close(figure)
figure, axes = plt.subplots()
axes.plot(sweep.threshold, sweep.gain)
right_column.pyplot(figure)
plt.close(figure)
st.latex(build_weight_formula(node, run.params).latex)
st.dataframe({"y": run.train.y, "g": g, "h": h})
st.text(f"step {st.session_state['step_index']}")
