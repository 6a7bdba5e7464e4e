# Installation and packages. Included by the Makefile.

INCLUDEDIR ?= $(PREFIX)/include
MAINTAINER ?= Local build <nobody@fixrec.invalid>
SHARED_LIBRARY = libfixrec.so.$(VERSION)
MAN_SOURCES = $(wildcard man/*.[1-8])
man_path = $(DATADIR)/man/man$(subst .,,$(suffix $1))/$(notdir $1)

# SOURCE:TARGET for each file, so that `install` and `uninstall` cannot disagree.
PROGRAMS = $(BUILD)/fixrec:$(BINDIR)/fixrec
DATA_FILES = src/include/fixrec.h:$(INCLUDEDIR)/fixrec.h \
	$(foreach name,libfixrec.a $(SHARED_LIBRARY),$(BUILD)/$(name):$(LIBDIR)/$(name)) \
	$(BUILD)/fixrec.pc:$(LIBDIR)/pkgconfig/fixrec.pc \
	src/package/completion.bash:$(DATADIR)/bash-completion/completions/fixrec \
	$(foreach path,$(wildcard layouts/*),$(path):$(LAYOUT_FOLDER)/$(notdir $(path))) \
	$(foreach path,$(MAN_SOURCES),$(path):$(call man_path,$(path)))
LINKS = $(SHARED_LIBRARY):$(LIBDIR)/$(SONAME) $(SONAME):$(LIBDIR)/libfixrec.so
for_each_pair = for pair in $1; do source=$${pair%%:*} target='$(DESTDIR)'$${pair\#*:}; $2 || exit; done
REFRESH_LINKER = $(if $(DESTDIR)$(AS_ROOT),,ldconfig)

.PHONY: libraries install uninstall deb dist

libraries: $(BUILD)/libfixrec.a $(BUILD)/$(SHARED_LIBRARY) ## build libfixrec, static and shared

$(BUILD)/fixrec.pc: src/package/fixrec.pc.in FORCE
	@mkdir -p $(@D)
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' $< > $@

install: $(BUILD)/fixrec libraries $(BUILD)/fixrec.pc ## install under PREFIX, /usr/local by default, inside DESTDIR
	@$(call for_each_pair,$(PROGRAMS),install -D -m 755 $$source "$$target")
	@$(call for_each_pair,$(DATA_FILES),install -D -m 644 $$source "$$target")
	@$(call for_each_pair,$(LINKS),ln -sfn $$source "$$target")
	@$(REFRESH_LINKER)
	@echo 'installed $(DESTDIR)$(BINDIR)/fixrec'

uninstall: ## remove what `install` put there
	@$(call for_each_pair,$(PROGRAMS) $(DATA_FILES) $(LINKS),rm -f "$$target")
	@for folder in '$(DESTDIR)$(LAYOUT_FOLDER)' '$(DESTDIR)$(DATADIR)/fixrec'; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
	@$(REFRESH_LINKER)

deb: ## build build/fixrec_VERSION_ARCH.deb, with Debian's hardening flags
	rm -rf build/deb/root
	@export DEB_BUILD_MAINT_OPTIONS=hardening=+all && eval "$$(dpkg-buildflags --export=sh)" && \
		$(MAKE) --no-print-directory install BUILD=build/deb DESTDIR=build/deb/root PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	src/package/deb.sh build/deb/root $(VERSION) '$(MAINTAINER)' build

dist: ## build build/fixrec-VERSION.tar.gz from the last commit
	@mkdir -p build
	git archive --prefix=fixrec-$(VERSION)/ -o build/fixrec-$(VERSION).tar.gz HEAD
