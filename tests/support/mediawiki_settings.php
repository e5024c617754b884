<?php
// What the tests' wikis add to the installer's settings. mediawiki.py sets $folder and $cache.

$wgServer = file_get_contents( "$folder/address" );
$wgExtraNamespaces = [ 100 => 'Portal', 101 => 'Portal_talk' ];
$wgContentNamespaces = [ 0, 100 ];
$wgGroupPermissions['sysop'] += $wgGroupPermissions['suppress'] + [ 'renameuser' => true ];
$wgJobRunRate = 0;
$wgShowExceptionDetails = true;
if ( version_compare( MW_VERSION, '1.40', '<' ) ) {
	wfLoadExtension( 'Renameuser' );
}

// It contacts nobody, and holds nobody back.
$wgPingback = false;
$wgEnableEmail = false;
$wgRateLimits = [];
$wgAccountCreationThrottle = [];
$wgTempAccountCreationThrottle = [];
$wgTempAccountNameAcquisitionThrottle = [];
$wgPasswordAttemptThrottle = [];

// For speed.
$wgPasswordDefault = 'B';
$wgUseDatabaseMessages = false;
$wgParserCacheType = CACHE_NONE;
$wgDisableSearchUpdate = true;
$wgLocalisationCacheConf['store'] = 'array';
$wgLocalisationCacheConf['storeDirectory'] = $cache;
$wgLocalisationCacheConf['manualRecache'] = is_file( "$cache/en.l10n.php" );

// A test's own requests give an address, as through a proxy. Those that stand for an edit from
// before temporary accounts say so.
$wgCdnServersNoPurge = [ '127.0.0.1' ];
$wgAutoCreateTempUser['known'] = true;
$wgAutoCreateTempUser['enabled'] = !isset( $_SERVER['HTTP_X_EDIT_AS_ADDRESS'] );

if ( PHP_SAPI === 'cli-server' && !isset( $_SERVER['HTTP_X_FORWARDED_FOR'] ) ) {
	$request = [
		'method' => $_SERVER['REQUEST_METHOD'],
		'path' => $_SERVER['SCRIPT_NAME'],
		'parameters' => (object)( $_POST + $_GET ),
		'headers' => array_change_key_case( getallheaders() ),
	];
	file_put_contents( "$folder/requests.jsonl", json_encode( $request ) . "\n", FILE_APPEND );
}

$wgObjectCacheSessionExpiry = 3650 * 86400; // The clock may jump.
if ( is_file( "$folder/clock" ) ) {
	Wikimedia\Timestamp\ConvertibleTimestamp::setFakeTime( file_get_contents( "$folder/clock" ) );
}

// Not `require`, which would go on using the compiled form of earlier settings.
eval( file_get_contents( "$folder/extra.php" ) );
