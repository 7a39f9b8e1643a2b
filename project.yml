title: spacy-pu
description: >
  From a term list and raw text to an installable NER pipeline. To change a variable, name the
  directory too: `spacy project run all . --vars.dataset sample`.

vars:
  dataset: conll # conll, bc5cdr or sample
  priors: estimated # or published
  gpu_id: -1
  review: nagtegaal # sample, or a name in scripts/reviews.py

workflows:
  all: [assets, label, train, evaluate, package, new-names]
  screening: [expand]

commands:
  - name: assets
    help: Download the data, or copy it from SPACY_PU_DATA, and check its hashes
    script:
      - python -m scripts.ner assets ${vars.dataset}

  - name: label
    help: Mark the terms in the training text, as partial Docs
    script:
      - python -m scripts.ner label ${vars.dataset} corpus/${vars.dataset}.spacy

  - name: train
    help: Train a teacher with the CMPU risk, then its student
    script:
      - >-
        python -m scripts.ner train ${vars.dataset} training/${vars.dataset} ${vars.priors}
        --gpu-id ${vars.gpu_id}
    deps:
      - corpus/${vars.dataset}.spacy
      - scripts/datasets.py
    outputs:
      - training/${vars.dataset}

  - name: evaluate
    help: Score the pipeline, and the term list alone, on the test set
    script:
      - >-
        python -m scripts.ner evaluate ${vars.dataset} training/${vars.dataset}
        metrics/${vars.dataset}.json --gpu-id ${vars.gpu_id}
    deps:
      - training/${vars.dataset}
    outputs:
      - metrics/${vars.dataset}.json

  - name: package
    help: Build the wheels
    script:
      - >-
        python -m spacy_pu package training/${vars.dataset} -o packages/${vars.dataset}
        --name cmpu_${vars.dataset} --scores metrics/${vars.dataset}.json --overwrite
    deps:
      - training/${vars.dataset}
      - metrics/${vars.dataset}.json
    outputs:
      - packages/${vars.dataset}

  - name: new-names
    help: Print entities in the test text that the term list lacks
    script:
      - python -m scripts.ner new-names ${vars.dataset} training/${vars.dataset}

  - name: expand
    help: Rank a review's records from 20 of its relevant ones, and show how many the top holds
    script:
      - python -m scripts.screening ${vars.review} results/${vars.review}

  - name: train-paper
    help: Fine-tune with the paper's own recipe (conll or bc5cdr; hours without a GPU)
    script:
      - >-
        python -m spacy train configs/paper_${vars.dataset}.cfg -o training/paper_${vars.dataset}
        --paths.train corpus/${vars.dataset}.spacy --gpu-id ${vars.gpu_id}
    deps:
      - corpus/${vars.dataset}.spacy
      - configs/paper_${vars.dataset}.cfg
    outputs:
      - training/paper_${vars.dataset}/model-last
