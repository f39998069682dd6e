SET foreign_key_checks = 0;
CREATE TABLE `log` (
  `level` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `code` int(11) DEFAULT NULL,
  `ratio` double DEFAULT NULL,
  `detail` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  KEY `tailrace_find` (`level`(48),`code`,`ratio`,`detail`(48))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `log` VALUES
('info',1,0.1,'{\"a\": 1}'),
('info',1,0.1,'{\"a\": 1}'),
('info',1,0.1,'{\"a\": 1}'),
(NULL,NULL,NULL,NULL),
('warn',2,0.5,NULL);
CREATE TABLE `tailrace_cursor` (
  `id` int(11) NOT NULL,
  `format_version` int(11) NOT NULL,
  `generation` bigint(20) NOT NULL,
  `promoted` tinyint(1) NOT NULL,
  `link_id` text NOT NULL,
  `position` longtext NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tailrace_cursor` VALUES
(1,1,1,0,'99812ac9e18cbc18','0/3D0FF78','{\"origin\":\"2026-12-25T11:26:52.462406108Z\",\"source_engine\":\"postgres\",\"system\":\"\",\"signed\":false,\"verified\":false,\"link_id\":\"99812ac9e18cbc18\",\"link_key\":\"manifest.json\",\"link_created_ns\":1798198012424855680,\"link_is_full\":true,\"link_unfinished\":false,\"link_chunks\":2,\"bookmark_chunk\":0,\"bookmark_record\":0,\"bookmark_digest\":\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\",\"schema_created_ns\":1798198012424855680,\"schema_digest\":\"09b28d8e37d00aef2d1caad54acde4aead604e5f63f44ec756edf83fe3fad2fa\",\"tightening\":false,\"end_engine\":\"postgres\",\"end_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/3D0FF78\\\"}\",\"commit_engine\":\"postgres\",\"commit_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/3D0FF78\\\"}\",\"floor_engine\":\"postgres\",\"floor_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/3D0FF78\\\"}\",\"floor_inclusive\":false,\"next_link_unsure\":false,\"moved_ms\":1798279032851,\"apply_delay_ms\":0,\"diverged\":\"\",\"include\":[],\"exclude\":[],\"accepted_gaps\":[],\"hand_made\":[],\"altered\":[],\"relaxed\":[],\"retired_columns\":[],\"warnings\":[],\"sequences\":\"null\"}');
CREATE TABLE `tailrace_schema` (
  `id` int(11) NOT NULL,
  `definition` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tailrace_schema` VALUES
(1,'{\"Tables\":[{\"Schema\":\"public\",\"Name\":\"log\",\"Columns\":[{\"name\":\"level\",\"type\":{\"kind\":\"Text\",\"text_size\":3},\"nullable\":true,\"default\":{\"kind\":\"None\"}},{\"name\":\"code\",\"type\":{\"kind\":\"Integer\",\"width\":32},\"nullable\":true,\"default\":{\"kind\":\"None\"}},{\"name\":\"ratio\",\"type\":{\"kind\":\"Float\",\"float_precision\":1},\"nullable\":true,\"default\":{\"kind\":\"None\"}},{\"name\":\"detail\",\"type\":{\"kind\":\"JSON\",\"binary\":true},\"nullable\":true,\"default\":{\"kind\":\"None\"}}],\"PrimaryKey\":null,\"Indexes\":null,\"ForeignKeys\":null,\"CheckConstraints\":null,\"ExcludeConstraints\":null,\"RLSEnabled\":false,\"RLSForced\":false,\"Policies\":null,\"Comment\":\"\"},{\"Schema\":\"public\",\"Name\":\"users\",\"Columns\":[{\"name\":\"email\",\"type\":{\"kind\":\"Text\",\"text_size\":3},\"default\":{\"kind\":\"None\"}},{\"name\":\"name\",\"type\":{\"kind\":\"Text\",\"text_size\":3},\"nullable\":true,\"default\":{\"kind\":\"None\"}}],\"PrimaryKey\":null,\"Indexes\":[{\"Name\":\"users_email\",\"Columns\":[{\"Column\":\"email\",\"Expression\":\"\",\"ExpressionDialect\":\"\",\"Desc\":false,\"NullsFirst\":null,\"Length\":0,\"OperatorClass\":\"\"}],\"Unique\":true,\"ConstraintBacked\":false,\"ConstraintDeferrable\":false,\"ConstraintInitiallyDeferred\":false,\"ConstraintNullsNotDistinct\":false,\"ConstraintWithoutOverlaps\":false,\"Kind\":1,\"Method\":\"\",\"IncludeColumns\":null,\"Predicate\":\"\",\"PredicateDialect\":\"\"}],\"ForeignKeys\":null,\"CheckConstraints\":null,\"ExcludeConstraints\":null,\"RLSEnabled\":false,\"RLSForced\":false,\"Policies\":null,\"Comment\":\"\"}],\"Views\":null}');
CREATE TABLE `users` (
  `email` varchar(768) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  UNIQUE KEY `users_email` (`email`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `users` VALUES
('a@example.com','A'),
('b@example.com','B');
