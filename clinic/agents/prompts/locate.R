# Runs a draft one statement at a time, since Rscript does not say where an error arose.
local({
  statements <- parse({{ path | tojson }}, keep.source = TRUE, encoding = "UTF-8")
  for (i in seq_along(statements)) {
    withCallingHandlers(
      {
        result <- withVisible(eval(statements[[i]], globalenv()))
        if (result$visible) print(result$value)
      },
      error = function(e) {
        message(sprintf('\n  File "%s", line %d\n%s:', {{ path | tojson }}, attr(statements, "srcref")[[i]][1], class(e)[1]))
      }
    )
  }
})
