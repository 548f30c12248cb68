"""The player."""

from xgb_edu.ui.export import show_replay_button
from xgb_edu.ui.player import show_player

show_player()
show_replay_button()
