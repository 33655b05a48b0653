isokern_library(isokern_reports SOURCES *.cpp LINKS isokern_compare)

# The HTML page carries its plotting library, so that it needs no network.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js NO_DEFAULT_PATH
          DOC "Chart.js 3, from the package libjs-chart.js" REQUIRED)
isokern_embed(isokern_reports page_files page/*)
isokern_embed(isokern_reports chart_library ${CHART_JS})
