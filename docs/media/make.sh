#!/usr/bin/env bash
# Remakes fetch.gif, from the project's virtual environment: the successes among three episodes,
# from seed $SEED. Usage: make.sh FETCH_RUN_DIR. scripts/results_plots.py draws the curves.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

rl-eval "$1" --video "$scratch" --episodes 3 --seed "${SEED:-0}"
printf "file '%s'\n" "$scratch"/success/*.mp4 >"$scratch/list"
ffmpeg=$(python -c "import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe())")
# The caption above a close view of the table. Denoising keeps the GIF small.
"$ffmpeg" -v error -y -f concat -safe 0 -i "$scratch/list" -filter_complex "
    fps=12.5,hqdn3d=2:2:6:6,split[a][b];[a]crop=360:28:0:0[caption];[b]crop=360:260:60:90[scene];
    [caption][scene]vstack,split[c][d];[c]palettegen=200:stats_mode=diff[palette];
    [d][palette]paletteuse=dither=none" "$here/fetch.gif"
