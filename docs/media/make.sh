#!/usr/bin/env bash
# Remakes a clip, from the project's virtual environment. Usage: make.sh fetch|quadruped RUN_DIR.
# Episodes start from seed $SEED. scripts/results_plots.py draws the plots.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

case $1 in
fetch) # The successes of three episodes, with the caption above a close view of the table.
    episodes=3 kept=success
    view="fps=12.5,split[a][b];[a]crop=360:28:0:0[top];[b]crop=360:260:60:90[scene];[top][scene]vstack" ;;
quadruped) episodes=1 kept=. view="scale=384:288" ;;
esac
rl-eval "$2" --video "$scratch" --episodes "$episodes" --seed "${SEED:-0}"
printf "file '%s'\n" "$scratch/$kept"/*.mp4 >"$scratch/list"
ffmpeg=$(python -c "import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe())")
# Denoising keeps the GIF small.
"$ffmpeg" -v error -y -f concat -safe 0 -i "$scratch/list" -filter_complex "
    $view,hqdn3d=2:2:6:6,split[c][d];[c]palettegen=200:stats_mode=diff[palette];
    [d][palette]paletteuse=dither=none" "$here/$1.gif"
