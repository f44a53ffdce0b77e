LINTERS += lint-console

# The console's scripts are JavaScript with JSDoc types. They are checked with the tsc that browser.mk pins.
lint-console: services/browser/node_modules/.package-lock.json
	services/browser/node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --noUnusedParameters \
		--target es2023 --module es2022 --moduleDetection force services/xagent-server/internal/api/console/assets/*.js
