"""One reader for every table. Each step stands on those above it.

| Step | Start at | With |
|---|---|---|
| A file as a `Sheet` | `formats` | `content`, `delimited`, `binary_formats`, `stacked` |
| Its cells as numbers and dates | `cells` | `numbers`, `dates`, `vocabulary` |
| What is where in it | `description` | `layout`, `headings`, `extent`, `across` |
| Which columns are series | `value_columns` | `bars`, `workings` |
| Those as panels | `panels` | `rows`, `identity`, `databases`, `actions` |

`series` takes a file of prices through all the steps, and `many_files` repeats that for its like.
`columns` and `table` read any other table, such as peers or events, with the first two.
"""
