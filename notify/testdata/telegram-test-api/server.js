// Starts the emulator on a free loopback port, prints its address, and ends when stdin closes.
const TelegramServer = require('telegram-test-api');

const emulator = new TelegramServer({ host: '127.0.0.1' });
emulator.config.port = 0; // its constructor takes 0 for "unset"
emulator.start().then(() => console.log(`http://127.0.0.1:${emulator.server.address().port}`));
process.stdin.on('end', () => process.exit()).resume();
