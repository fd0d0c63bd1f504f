format: jb-book
root: book/index
parts:
  - caption: Start
    numbered: 1
    chapters:
      - file: book/01-quick-start
      - file: book/02-counting
      - file: book/03-corpus
  - caption: The two papers
    numbered: 1
    chapters:
      - file: book/04-pivots
      - file: book/05-dci
      - file: book/06-scl
      - file: book/07-adjustment
      - file: book/08-quanet
      - file: book/09-evaluation
      - file: book/10-own-method
  - caption: What works today
    numbered: 1
    chapters:
      - file: book/11-unbalanced
      - file: book/12-encoder
      - file: book/13-wide
  - caption: Your own data
    numbered: 1
    chapters:
      - file: book/14-codebook
      - file: book/15-intervals
      - file: book/16-own-data
  - caption: Reference
    chapters:
      - file: book/reference/running
      - file: book/reference/command
      - file: book/reference/files
      - file: book/reference/limits
      - file: book/reference/api
      - file: book/reference/inference
      - file: book/reference/encoder
      - file: book/reference/themes
      - file: book/reference/method
      - file: book/reference/reproduction
      - file: book/reference/data
      - file: book/reference/speed
      - file: book/reference/changelog
      - file: book/reference/development
      - file: book/reference/glossary
      - file: book/reference/bibliography
