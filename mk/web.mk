# The dashboard's front end, joined into one script and one style sheet and embedded.
#
# make uplot     fetch uPlot, which draws the charts; a plain make tries this once, and goes on without
# UPLOT=DIR      take it from there; UPLOT= leaves it out

UPLOT ?= web/uplot
WEB := $(BUILD)/gen/web
WEB_SOURCES := $(wildcard web/*.js web/pages/*.js web/style/*.css)

.PHONY: uplot web-always
uplot:
	@scripts/fetch-uplot.sh $(or $(UPLOT),web/uplot)

# Rewritten only when uPlot comes, goes or changes, so that the bundle follows it.
$(WEB)/uplot.sum: web-always | $(filter setup uplot,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@[ -z '$(UPLOT)' ] || [ -e $@ ] || [ -e '$(UPLOT)/LICENSE' ] || scripts/fetch-uplot.sh '$(UPLOT)' || :
	@sum=$$(cat /dev/null $(if $(UPLOT),'$(UPLOT)'/*) 2>/dev/null | cksum); \
		[ "$$sum" = "$$(cat $@ 2>/dev/null)" ] || echo "$$sum" > $@

$(WEB)/app.js: $(WEB)/uplot.sum $(WEB_SOURCES) scripts/bundle-web.sh
	@scripts/bundle-web.sh '$(UPLOT)' $(WEB)

$(BUILD)/obj/src/dashboard/assets.o: $(WEB)/app.js web/index.html web/icon.svg
$(BUILD)/obj/src/dashboard/assets.o: OWN_FLAGS := -DBDB_WEB='"$(WEB)"'
