#!/usr/bin/env bash
# Makes the samples of a release: make.sh CAPT FOLDER, where CAPT is that release's command.
# Run directories remember FOLDER, so choose a name that says nothing of your machine.
set -euo pipefail
capt=$1
mkdir "$2" && cd "$2"
export OMP_NUM_THREADS=1

tiny='width = 16
embedding_width = 8
attention_width = 8
min_count = 1
[xe]
epochs = 12
batch_size = 4
learning_rate = 0.02'

# Photographs: every stage, from a recipe in a file. Then an exported model, and files that commands write.
mkdir photographs && cd photographs
cat >pipeline.toml <<TOML
precision = "float32"
[synthesize]
kind = "scenes"
count = 20
[features]
boxes = "dataset"
encoder = "pixels"
encoder_size = 32
pool = 2
map_size = 2
[triples]
parser = "patterns"
[mil]
epochs = 1
name_epochs = 1
width = 8
[graphs]
edges = 2
[scst]
epochs = 1
samples = 2
[model]
bottom_width = 8
$tiny
TOML
$capt run --run-dir run
$capt export --run-dir run --out model.h5
$capt decode --run-dir run --split val --shard 0/2
$capt score --run-dir run --out scores.json --per-image per-image.csv
cd ..

# A table with a drawn split: a built-in recipe, with the user's files and some settings remembered.
mkdir table && cd table
cp -r ../photographs/run/images pictures
python3 - <<'PYTHON'
import csv, json
images = json.load(open("../photographs/run/dataset.json"))["images"]
rows = [(100 + image["id"], image["file"], text) for image in images for text in image["captions"][:2]]
csv.writer(open("captions.csv", "w", newline="")).writerows([("image_id", "file", "caption"), *rows])
PYTHON
small=(precision=float32 features.{encoder=pixels,encoder_size=32,grid=3} xe.{epochs=12,batch_size=4,learning_rate=0.02}
    model.{width=16,bottom_width=8,embedding_width=8,attention_width=8} data.held_out=0.2)
$capt run -c grid --captions captions.csv --images pictures "${small[@]/#/--set=}"
$capt export --run-dir runs/grid --out model.h5
for name in alt.tsv alt.json; do $capt caption pictures --model model.h5 --out $name; done
$capt sweep -c grid --run-dir sweep --seeds 0 --reuse runs/grid --set data.captions=captions.csv \
    --set data.images=pictures --set score.resamples=20 "${small[@]/#/--set=}"
cd ..

mkdir charts && cd charts
cat >pipeline.toml <<TOML
precision = "float32"
[synthesize]
kind = "charts"
count = 8
val = 2
test = 2
references = 2
[features]
boxes = "grid"
encoder = "colours"
encoder_size = 64
grid = 2
map_size = 1
[scst]
epochs = 0
[model]
family = "charts"
cell_width = 8
relation_width = 8
$tiny
TOML
$capt run --run-dir run
cd ..

find . \( -name 'events.out.*' -o -name usage.jsonl \) -delete
