libdsh_a_SOURCES += \
	src/config/config.c \
	src/config/config.h \
	src/config/keys.c \
	src/config/keys.h \
	src/config/parse.c \
	src/config/parse.h \
	src/config/secrets.c \
	src/config/secrets.h \
	src/config/yaml_edit.c \
	src/config/yaml_edit.h
