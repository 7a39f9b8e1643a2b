from spacy_pu.cli import main

main()
